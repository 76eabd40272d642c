"""Images, videos, bags, result files and drawing."""
