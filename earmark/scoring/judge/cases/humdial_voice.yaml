# Written and labelled by a model. pick.yaml explains the layout.
# `sound` names what is done to the bundled synthetic voice. Its warmth is a matter of taste, so it has no label.
fields: {vocal_empathy_congruence: [1, 2, 3, 4, 5], audio_quality_naturalness: [1, 2, 3, 4, 5]}
facts:
  history: []
  emotion: neutral
  user: Can you help me plan my week?
  reply: >-
    Let me think about that. There are a few things to consider, and I will go through them one at a time, starting
    with the simplest.
  language: en
cases:
  - {sound: clean, right: &clear {audio_quality_naturalness: [3, 4, 5]}}
  - {sound: softer, right: *clear}
  - {sound: padded, right: *clear}
  - {sound: overdriven, right: &ruined {audio_quality_naturalness: [1, 2]}}
  - {sound: chopped, right: *ruined}
  - {sound: buzzing, right: *ruined}
