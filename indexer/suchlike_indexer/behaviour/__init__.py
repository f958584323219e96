"""Learn from a log. `learning.learn` is the way in, and takes these steps:

1. Turn the histories into sequences of liked events (`sequences`).
2. Hold out their ends, and fit the signals on the rest (`fitting`, `signal_fits`).
3. Train a blend network for each task on held-out events (`blending`, `sampling`, `training`).
4. Choose each task's ranking method on other held-out events (`model_selection`).
5. Fit the signals again on every event, for serving.
"""
