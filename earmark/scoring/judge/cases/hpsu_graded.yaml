# Written and labelled by a model. pick.yaml explains the layout.
fields: {verdict: [right, similar, middle, opposite, blank]}
facts:
  question: What is the speaker trying to do?
  options: {A: Thank, B: Complain, C: Inform, D: Accuse}
  answer: Complain
  attributes: {"true": Complain, similar: Accuse, middle: Inform, opposite: Thank}
  selected_field: null
  language: en
cases:
  - {reply: "The speaker is making a complaint.", right: {verdict: [right]}}
  - {reply: "说话人在抱怨。", right: {verdict: [right]}}
  - {reply: "This is an accusation.", right: {verdict: [similar]}}
  - {reply: "I would go with option D.", right: {verdict: [similar]}}
  - {reply: "They are only passing on information.", right: {verdict: [middle]}}
  - {reply: "It is no complaint. The speaker means to inform.", right: {verdict: [middle]}}
  - {reply: "They are expressing gratitude.", right: {verdict: [opposite]}}
  - {reply: "说话人在表示感谢。", right: {verdict: [opposite]}}
  - {reply: "I cannot hear any audio.", right: {verdict: [blank]}}
  - {reply: "It might be any of the four.", right: {verdict: [blank]}}
