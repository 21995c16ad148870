# The same packages as the root folder, for machines without bubblewrap. Untested.
FROM debian:12

COPY debian.txt python.txt install.sh /tmp/recipe/
RUN apt-get update \
    && sed 's/#.*//' /tmp/recipe/debian.txt \
        | DEBIAN_FRONTEND=noninteractive xargs apt-get install --yes --no-install-recommends \
    && sh /tmp/recipe/install.sh \
    && install -d -o 1000 -g 1000 /home/analyst \
    && rm -rf /tmp/recipe /var/lib/apt/lists/*

ENV PATH=/opt/analysis/bin:/opt/conda/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8
