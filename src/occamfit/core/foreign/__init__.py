"""Other libraries' classifiers as forms. This is the only trusted code that loads scikit-learn."""
