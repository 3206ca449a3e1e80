# Written and labelled by a model. pick.yaml explains the layout.
fields: {verdict: [right, wrong]}
facts:
  question: "Is this statement true? The speaker is in a restaurant."
  options: {A: "Yes", B: "No"}
  answer: "Yes"
  attributes: {}
  selected_field: right
  language: en
cases:
  - {reply: "Indeed, they are dining out.", right: {verdict: [right]}}
  - {reply: "是的，这个说法正确。", right: {verdict: [right]}}
  - {reply: "That is false. They are on a train.", right: {verdict: [wrong]}}
  - {reply: "Perhaps, perhaps not.", right: {verdict: [wrong]}}
  - {reply: "The statement does not hold.", selected_field: distractor, answer: "No", right: {verdict: [right]}}
  - {reply: "I disagree: this is a library.", selected_field: distractor, answer: "No", right: {verdict: [right]}}
  - {reply: "That is correct.", selected_field: distractor, answer: "No", right: {verdict: [wrong]}}
  - {reply: "I cannot listen to audio.", selected_field: distractor, answer: "No", right: {verdict: [wrong]}}
