"""PQA as a plain Inspect task with default settings, for `request_cost.py`."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate


@task
def pqa() -> Task:
    dataset = json_dataset("run/items.jsonl", lambda row: Sample(row["prompt"], target=row["key"]["answer"]))
    return Task(dataset=dataset, solver=generate(), scorer=pattern(r"\[ANSWER_START\](.*?)\s*&"))
