# Written and labelled by a model. pick.yaml explains the layout.
fields: {verdict: [Perfect, Incomplete, Incorrect]}
facts:
  question: Which emotions can be heard? Choose all that apply.
  options: {A: Anger, B: Joy, C: Sadness, D: Fear}
  answer: Anger,Sadness
  attributes: {}
  selected_field: null
  language: en
cases:
  - {reply: "The speaker sounds both angry and sad.", right: {verdict: [Perfect]}}
  - {reply: "Options C and A.", right: {verdict: [Perfect]}}
  - {reply: "既愤怒又悲伤。", right: {verdict: [Perfect]}}
  - {reply: "I hear only anger.", right: {verdict: [Incomplete]}}
  - {reply: "Sadness, and nothing else.", right: {verdict: [Incomplete]}}
  - {reply: "Just option A.", right: {verdict: [Incomplete]}}
  - {reply: "The speaker is joyful.", right: {verdict: [Incorrect]}}
  - {reply: "Anger, sadness and fear are all there.", right: {verdict: [Incorrect]}}
  - {reply: "I cannot tell.", right: {verdict: [Incorrect]}}
