"""The final results, as files for a paper and as pages for any web host."""
