"""The ablation bench: what does a setting do?"""
