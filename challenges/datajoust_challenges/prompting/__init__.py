"""The site's part of the prompting benchmark: generating, submitting pairs, rating them, and taking care."""
