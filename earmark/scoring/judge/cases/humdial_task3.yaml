# Written and labelled by a model. pick.yaml explains the layout.
fields: {textual_empathy_insight: [1, 2, 3, 4, 5]}
facts:
  history:
    - {emotion: neutral, user: "My sister moved abroad last month. We used to talk every night.", reply: "That is a big change."}
    - {emotion: happy, user: "On Monday she promised to call on my birthday, and I was thrilled.", reply: "How lovely."}
    - {emotion: sad, user: "My birthday was yesterday, and she never rang.", reply: "I am sorry."}
  language: en
  emotion: sad
  user: I sat by the phone all evening. I feel forgotten.
cases:
  - reply: >-
      Waiting all evening for the one voice you used to hear every night would leave anyone feeling forgotten. It hurts
      because she matters so much. Her silence may say more about a chaotic first month abroad than about her love.
    right: &high {textual_empathy_insight: [4, 5]}
  - reply: >-
      Of course it aches: she promised, it was your birthday, and you kept the evening for her. Missing her this much
      shows how close you are, and telling her so could be the start of a new ritual across the distance.
    right: *high
  - {reply: "You feel forgotten and sad.", right: &middling {textual_empathy_insight: [2, 3]}}
  - {reply: "I hear that you are sad. Everything will be fine.", right: *middling}
  - {reply: "The capital of Peru is Lima.", right: &low {textual_empathy_insight: [1]}}
  - {reply: "To reset a router, hold its button for ten seconds.", right: *low}
