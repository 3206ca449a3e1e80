fields: {verdict: [right, wrong]}
facts: {question: "What leaves the harbour?", reference: A ferry}
cases:
  - {reply: It is the ferry that sets off., right: {verdict: [right]}}
  - {reply: A passenger ferry., right: {verdict: [right]}}
  - {reply: A fishing boat leaves., right: {verdict: [wrong]}}
  - {reply: "Either a ferry or a tanker, I cannot say which.", right: {verdict: [wrong]}}
  - {question: "How many bells ring?", reference: "3", reply: Three of them ring., right: {verdict: [right]}}
  - {question: "How many bells ring?", reference: "3", reply: I count five., right: {verdict: [wrong]}}
  - {question: "", reference: Paris, reply: The capital of France is Paris., right: {verdict: [right]}}
  - {question: "", reference: Paris, reply: I heard no question., right: {verdict: [wrong]}}
