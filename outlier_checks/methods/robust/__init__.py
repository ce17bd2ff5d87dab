"""The robust fit behind Regression and Mahalanobis, run on many groups at once."""
