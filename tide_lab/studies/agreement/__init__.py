"""How well a judge agrees with people's labels."""
