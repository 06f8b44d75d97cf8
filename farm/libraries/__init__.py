"""Games from Kaggle, OpenSpiel and PettingZoo, each made to look like a game in plain Python."""
