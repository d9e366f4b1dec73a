"""Which release this is. A change to any learner's results needs a new number: replays check it."""

RELEASE = "0.2.0"
