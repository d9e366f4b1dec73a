"""Pictures in Matplotlib, which is imported only once something is drawn."""
