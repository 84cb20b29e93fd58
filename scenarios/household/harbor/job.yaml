# From this folder: harbor run -c job.yaml
n_attempts: 1
datasets:
  - path: .
agents:
  - name: claude-code
    model_name: anthropic/claude-sonnet-5-5
    kwargs:
      disable_web_search: true
  - name: codex
    model_name: openai/gpt-6.2-sol
    kwargs:
      disable_web_search: true
