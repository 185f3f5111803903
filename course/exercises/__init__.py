"""The exercises: handing them out, running a learner's code in place of ours, and checking it."""
