"""What commands print: findings, source excerpts and hints."""
