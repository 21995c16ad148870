# PQA as a plain lm-eval task, for `request_cost.py`.
task: pqa
dataset_path: json
dataset_kwargs:
  data_files:
    test: run/items.jsonl
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: "{{key['answer']}}"
generation_kwargs:
  until: []
filter_list:
  - name: answer
    filter:
      - function: regex
        regex_pattern: '\[ANSWER_START\](.*?)\s*&'
      - function: take_first
metric_list:
  - metric: exact_match
    aggregation: mean
    higher_is_better: true
