"""The drop-in: scikit-learn's signatures and conventions, over the shared formulas."""
