"""Speed, memory and quality, as ratios measured side by side. docs/benchmarks.md lists them."""
