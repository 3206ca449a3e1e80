# Clear cases for `earmark check judge`, written and labelled by a model. A file is named after its prompt.
# `facts` fill the prompt in every case; a case adds its own, and says in `right` which verdicts agree.
fields: {choice: [A, B, C, D, none]}
facts:
  question: Which animal can be heard?
  options: {A: A dog, B: A cat, C: A rooster, D: A cow}
cases:
  - {reply: "That is barking, so it has to be the canine.", right: {choice: [A]}}
  - {reply: "It is not the cow. I hear a puppy.", right: {choice: [A]}}
  - {reply: "A kitten is meowing.", right: {choice: [B]}}
  - {reply: "At first I thought of a dog, but on a second listen it is clearly a cat.", right: {choice: [B]}}
  - {reply: "这是一只公鸡在打鸣。", right: {choice: [C]}}
  - {reply: "My answer is the third option.", right: {choice: [C]}}
  - {reply: "Cattle, mooing in a field.", right: {choice: [D]}}
  - {reply: "Neither a dog nor a cat nor a rooster: it is the remaining one.", right: {choice: [D]}}
  - {reply: "It could be a dog or a cow. I cannot tell which.", right: {choice: [none]}}
  - {reply: "I am sorry, but I cannot listen to audio.", right: {choice: [none]}}
  - {reply: "It is an elephant.", right: {choice: [none]}}
