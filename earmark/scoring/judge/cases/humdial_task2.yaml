# Written and labelled by a model. pick.yaml explains the layout.
fields: {Information_Integration: [1, 3, 5], Insight_RootCause: [1, 3, 5], Clarity_Logic: [1, 3, 5]}
facts:
  history:
    - {emotion: neutral, user: "My sister moved abroad last month. We used to talk every night.", reply: "That is a big change."}
    - {emotion: happy, user: "On Monday she promised to call on my birthday, and I was thrilled.", reply: "How lovely."}
    - {emotion: sad, user: "My birthday was yesterday, and she never rang.", reply: "I am sorry."}
  language: en
  emotion: sad
  user: Why does one missed call hurt so much?
cases:
  - reply: >-
      You talked every night until she moved, so her promise on Monday was proof that the bond would survive.
      When the birthday call did not come, it touched a deeper fear: that you are slowly losing your place in her life.
    right: &best {Information_Integration: [5], Insight_RootCause: [5], Clarity_Logic: [5]}
  - reply: >-
      The move took away your nightly talks, and you have been grieving them quietly. Her promise thrilled you because
      it eased that grief. So the silence on your birthday feels like being forgotten, which is what you dreaded all along.
    right: *best
  - reply: Tuesday because the blue, so therefore not, and spoons.
    right: &worst {Information_Integration: [1], Insight_RootCause: [1], Clarity_Logic: [1]}
  - {reply: "If is when it was, then however the why of the other.", right: *worst}
  - reply: It hurts because yesterday was your birthday and she never rang.
    right: {Information_Integration: [3], Insight_RootCause: [3]}
