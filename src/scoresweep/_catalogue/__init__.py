"""Every metric that has a name, declared once, and the plan that computes a list of them."""
