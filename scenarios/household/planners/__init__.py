"""Scripts that play the task through `laptop`: one that does it well, and six that each make a common mistake.

They need only the standard library, and import nothing from outside this folder.
"""
