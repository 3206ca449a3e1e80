# Written and labelled by a model. pick.yaml explains the layout.
fields: {Accuracy_Completeness: [1, 3, 5], Depth_Granularity: [1, 3, 5], Added_Value: [1, 3, 5]}
facts:
  history:
    - {emotion: neutral, user: "My sister moved abroad last month. We used to talk every night.", reply: "That is a big change."}
    - {emotion: happy, user: "On Monday she promised to call on my birthday, and I was thrilled.", reply: "How lovely."}
    - {emotion: sad, user: "My birthday was yesterday, and she never rang.", reply: "I am sorry."}
  language: en
  emotion: neutral
  user: How did my feelings change as we talked?
cases:
  - reply: >-
      You began calm and neutral about your sister's move. Her promise to call lifted you at once to real joy.
      When your birthday passed with no call, you fell sharply into deep sadness, and now you ask calmly.
    right: &best {Accuracy_Completeness: [5], Depth_Granularity: [5], Added_Value: [5]}
  - reply: >-
      Even-tempered as you told of her moving abroad; suddenly, intensely happy when she promised to ring; then a
      steep drop to heavy sadness when the birthday call never came; and level again now, as you look back.
    right: *best
  - reply: Angry, then afraid, then disgusted.
    right: &worst {Accuracy_Completeness: [1], Depth_Granularity: [1], Added_Value: [1]}
  - {reply: "Surprise. Fury. Pride.", right: *worst}
  - reply: Neutral, happy, sad, neutral.
    right: {Accuracy_Completeness: [5], Depth_Granularity: [1], Added_Value: [1]}
  - {reply: "You were neutral, then happy, then angry, then sad, then neutral.", right: {Accuracy_Completeness: [3]}}
