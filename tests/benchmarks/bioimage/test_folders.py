"""A biologist's own task folder."""

import shutil

import pytest

from benchside import AgentSpec, BenchsideError, load_run, regrade, run, score
from tests.support.imaging import HALF, HALF_SCORE, SPEC, analyst, write_task
from tests.support.runs import MODEL, cli, only_suite, read_json, rows
from tests.support.servers import Call


def outcome(summary):
    return only_suite(summary)["strict"]["outcome"]["value"]


def replay(task, out, **options):
    return run(task, model="baseline/reference", out=out, **options)


def test_an_agents_files_are_scored_three_times_and_regraded_without_the_task(task, imaging_tools, server, out):
    server.script = analyst
    summary = run(task, model=MODEL, out=out)
    assert (summary["complete"], only_suite(summary)["counts"]["scored"]) == (True, 3)
    assert outcome(summary) == pytest.approx(HALF_SCORE)
    assert "Threshold at fifty" not in server.requests[0].conversation
    shutil.rmtree(task)
    moved = out.rename(out.with_name("moved"))
    assert regrade(moved) == summary
    assert list(load_run(moved)["score"]) == pytest.approx([HALF_SCORE] * 3)


def test_the_agent_gets_the_protocol_when_asked_and_never_the_truth(task, imaging_tools, server, out):
    look = f"find / -name count.csv -not -path '/proc/*'; ls {task}; ls data; touch data/b"
    server.script = lambda r: Call("submit_answer", answer="none") if r.results else Call("bash", command=look)
    summary = run(task, model=MODEL, out=out, instruction="detailed", repeats=1)
    seen = server.requests[-1].results[0]
    assert "a.tif" in seen and "Read-only" in seen and "count.csv" not in seen and "truth" not in seen
    assert "Threshold at fifty" in server.requests[0].conversation
    assert (outcome(summary), only_suite(summary)["counts"]["unparsed"]) == (0, 1)
    with pytest.raises(BenchsideError, match="--instruction for bioimage/squares was detailed and is now brief"):
        run(task, model=MODEL, out=out, repeats=1)


def test_deliverables_are_kept_whatever_else_fills_the_workspace(task, imaging_tools, out):
    (task / "solution").mkdir()
    (task / "solution/solve.py").write_text(HALF + "for n in range(300): open(f'a{n}', 'w').write('x' * 2**18)")
    assert outcome(replay(task, out, repeats=1)) == pytest.approx(HALF_SCORE)


def test_a_solution_that_fails_is_an_error_and_not_a_zero(task, bubblewrap, out):
    (task / "solution").mkdir()
    (task / "solution/solve.py").write_text("import no_such_package")
    suite = only_suite(replay(task, out, repeats=1))
    assert (suite["counts"]["error"], suite["strict"]["outcome"]["value"]) == (1, None)
    assert "no_such_package" in suite["notes"][-1]


def test_imagej_runs_on_the_virtual_screen_with_read_only_weights(task, imaging_tools, installed, tmp_path, out):
    installed("Xvfb", "imagej")
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/level.txt").write_text("50")
    (task / "solution").mkdir()
    (task / "solution/solve.sh").write_text(
        "set -e; mkdir masks; if touch /models/level.txt; then exit 1; fi\n"
        "java -jar /usr/share/java/ij.jar -port0 -macro $PWD/squares.ijm"
    )
    (task / "solution/squares.ijm").write_text(
        """open("/workspace/data/a.tif");
        setThreshold(parseInt(File.openAsString("/models/level.txt")), 255);
        run("Analyze Particles...", "show=[Count Masks] display"); saveAs("Tiff", "/workspace/masks/a.tif");
        File.saveString("count\\n" + nResults + "\\n", "/workspace/count.csv");
        File.saveString("" + screenWidth + " " + isOpen("Results"), "/workspace/screen.txt");
        run("Close All"); run("Clear Results"); run("Quit");"""
    )
    agent = AgentSpec(env="system", weights=str(tmp_path / "weights"), time_limit=40)
    summary = replay(task, out, agent=agent, repeats=1)
    assert outcome(summary) == 1, only_suite(summary)["notes"]
    assert next(out.rglob("screen.txt")).read_text() == "1920 1"
    prompt = rows(out / "items.jsonl")[0]["prompt"]
    assert "virtual screen" in prompt and "/models" in prompt


def test_weights_that_would_show_the_truth_are_refused(task, bubblewrap, server, out):
    with pytest.raises(BenchsideError, match=r"--weights .* would show the agent"):
        run(task, model=MODEL, agent=AgentSpec(weights=str(task / "truth")), out=out)


def test_a_folder_made_elsewhere_is_scored(task, tmp_path, out):
    made = shutil.copytree(task / "truth", tmp_path / "made")
    (made / "count.csv").write_text("count\n3\n")
    assert outcome(score(str(task), made, out=out)) == (3 + 0.5) / 4
    assert read_json(out / "summary.json")["suites"]["bioimage/squares"]["usage"]["cost_usd"] is None
    assert "masks, count.csv" in cli("score", task, task / "input", expect=2).stderr


def test_a_folder_of_tasks_is_run_whole_with_figures_across_them(tmp_path, out):
    write_task(tmp_path / "lab/a")
    write_task(tmp_path / "lab/b", SPEC.replace("name: squares", "name: cubes").replace("2D", "3d"))
    shown = cli("run", tmp_path / "lab", "--model", "baseline/reference", "--out", out).stdout
    assert "best_of_3" in shown and "mean, dimensionality 3D (n=3)" in shown


def test_a_specification_reads_the_same_as_people_type_it(task, tmp_path):
    typed = SPEC.replace("licence", "License").replace("static", "Static").replace("metric: dice", "Metric: Dice")
    other = write_task(tmp_path / "typed")
    (other / "task.yaml").write_text(typed.replace("\n", "\r\n"), encoding="utf-16")
    assert replay(other, tmp_path / "a")["suites"] == replay(task, tmp_path / "b")["suites"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("modality", "modalty", r"modalty is not a known setting \(did you mean modality"),
        ("2D", "4D", "dimensionality: Input should be '2D' or '3D'"),
        ("metric: dice", "metric: dyce", "outputs > entry 1.*'dyce'"),
        ("path: masks", "path: ../masks", "inside the working folder"),
        ("weight: 3", "weight: 3\n    weight: 1", 'line 14: "weight" is given twice'),
        ("title: Two squares", "title: Squares: two", "line 2: not valid YAML"),
        ("organism: human", "organism: &a [1]\nnotes: *a", "alias"),
        ("organism: human", "organism: " + "[" * 200 + "]" * 200, "nested more than 100"),
        ("value: count", "value: cells", r"truth is broken: truth/count.csv.*cells"),
        ("path: masks", "path: outlines", "truth is broken: truth/outlines"),
    ],
)
def test_a_faulty_task_is_refused_with_its_cause_before_anything_runs(task, out, old, new, cause):
    (task / "task.yaml").write_text(SPEC.replace(old, new))
    with pytest.raises(BenchsideError, match=cause):
        replay(task, out)
    assert not out.exists()


def test_truth_that_breaks_later_is_an_error_and_not_a_zero(task, out):
    replay(task, out, repeats=1)
    next(out.glob("keys/*/masks/a.tif")).write_bytes(b"damaged")
    suite = only_suite(regrade(out))
    assert (suite["counts"]["error"], suite["complete"]) == (1, False)


def test_a_model_without_an_agent_is_refused(task, server, out):
    with pytest.raises(BenchsideError, match="grades files"):
        run(task, model=MODEL, agent="none", out=out)
    with pytest.raises(BenchsideError, match="takes no --instruction"):
        run("bioprobench/pqa", model=MODEL, data="starter", instruction="brief", out=out)
