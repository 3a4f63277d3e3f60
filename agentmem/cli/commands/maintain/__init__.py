"""Commands that review, count, capture and clean up memories."""
