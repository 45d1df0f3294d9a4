"""Models, which give the law of the references."""
