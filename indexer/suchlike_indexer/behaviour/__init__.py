"""Learn from a log. `learning.learn` is the way in, and takes these steps:

1. Turn the histories into sequences of liked events (`sequences`).
2. Hold out their ends (`folds`), and fit the signals on the rest (`fitting`, `signal_fits`).
3. Train the blend on held-out events (`blending`, `sampling`, `examples`, `training`).
4. Choose the ranking method on other held-out events (`model_selection`).
5. Fit the signals again on every event, for serving.
6. Learn which items people come back to (`repeats`).

Whatever is random goes by hashes of ids (`draws`), so that a rebuild changes little.
"""
