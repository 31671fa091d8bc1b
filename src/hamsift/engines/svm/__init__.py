"""Selected terms, TF-IDF and a linear SVM. Only fitting needs scikit-learn."""

from hamsift.engines.svm.model import SvmModel

__all__ = ["SvmModel"]
