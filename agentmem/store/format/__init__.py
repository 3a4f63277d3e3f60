"""Read and write the Markdown file of one memory."""
