"""The five apps. Each function is one command: it takes a Context and the command's words."""
