"""Labels from people and models: sampling, the labeller, spreadsheets, rulings and thumbs."""
