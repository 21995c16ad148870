"""The one way through: choose cases, attempt, grade, summarise. It knows no benchmark by name."""
