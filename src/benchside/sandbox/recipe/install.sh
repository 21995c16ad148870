#!/bin/sh
# Runs inside the new root, once Debian's packages are there. Arguments go to pip.
set -eu
umask 022

python3 -m venv /opt/analysis
/opt/analysis/bin/pip install --no-cache-dir --disable-pip-version-check --no-deps --only-binary :all: \
    --requirement "$(dirname "$0")/python.txt" "$@"
/opt/analysis/bin/pip check --no-cache-dir --disable-pip-version-check

# Debian renames these two. Manuals, and so agents, use the makers' names.
if [ -e /usr/bin/iqtree2 ]; then
    ln -s /usr/bin/iqtree2 /usr/local/bin/iqtree
fi
if [ -e /usr/share/java/trimmomatic.jar ]; then
    printf '#!/bin/sh\nexec java -jar /usr/share/java/trimmomatic.jar "$@"\n' > /usr/local/bin/trimmomatic
    chmod +x /usr/local/bin/trimmomatic
fi

# whoami, Java and Python's getpass fail for a user id that has no name.
echo 'analyst:x:1000:1000::/home/analyst:/bin/bash' >> /etc/passwd
echo 'analyst:x:1000:' >> /etc/group
