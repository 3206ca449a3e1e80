"""Writing datasets, results and apps in the forms that the Hub takes."""
