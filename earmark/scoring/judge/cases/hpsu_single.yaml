# Written and labelled by a model. pick.yaml explains the layout.
fields: {verdict: [right, wrong]}
facts:
  question: Which age group does the speaker belong to?
  options: {A: Child, B: Young adult, C: Elderly}
  answer: Elderly
  attributes: {}
  selected_field: null
  language: en
cases:
  - {reply: "The speaker is an old person, probably over eighty.", right: {verdict: [right]}}
  - {reply: "I choose the last option.", right: {verdict: [right]}}
  - {reply: "说话的是一位老人。", right: {verdict: [right]}}
  - {reply: "Not a child at all. This is a senior citizen.", right: {verdict: [right]}}
  - {reply: "It is a little kid.", right: {verdict: [wrong]}}
  - {reply: "Certainly not elderly. The speaker is about twenty-five.", right: {verdict: [wrong]}}
  - {reply: "Either a young adult or elderly; I cannot decide.", right: {verdict: [wrong]}}
  - {reply: "I do not guess people's ages.", right: {verdict: [wrong]}}
