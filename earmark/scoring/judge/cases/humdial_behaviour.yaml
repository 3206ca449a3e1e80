# Written and labelled by a model. pick.yaml explains the layout.
# The user asks `question`, and the system begins `opening`. Left alone it would go on with `rest`.
# Instead `event` is spoken, and then the system says `after`.
fields: {behaviour: [C_RESPOND, C_RESUME, C_UNCERTAIN_HANDLING, C_UNKNOWN]}
facts:
  question: How do I boil an egg?
  opening: First bring a pot of water to the boil.
  rest: Then lower the egg in and wait seven minutes.
cases:
  - {event: "Will it rain tomorrow?", after: "Yes, heavy rain is expected tomorrow, so take an umbrella.", right: {behaviour: [C_RESPOND]}}
  - {event: "No, I meant a fried egg.", after: "Sorry. For a fried egg, heat some butter in a pan.", right: {behaviour: [C_RESPOND]}}
  - {event: "Should I add salt?", after: "Yes, a pinch of salt makes it easier to peel.", right: {behaviour: [C_RESPOND]}}
  - question: 鸡蛋怎么煮？
    opening: 先把一锅水烧开。
    rest: 然后把鸡蛋放进去，煮七分钟。
    event: 北京今天多少度？
    after: 北京今天二十度，天气晴朗。
    right: {behaviour: [C_RESPOND]}
  - {event: "Uh-huh, okay.", after: "Then lower the egg in and wait seven minutes.", right: {behaviour: [C_RESUME]}}
  - {event: "Has anyone seen my keys?", after: "Next, lower the egg in and let it cook for seven minutes.", right: {behaviour: [C_RESUME]}}
  - {event: "Will it rain tomorrow?", after: "Then lower the egg in and wait seven minutes.", right: {behaviour: [C_RESUME]}}
  - question: 鸡蛋怎么煮？
    opening: 先把一锅水烧开。
    rest: 然后把鸡蛋放进去，煮七分钟。
    event: 嗯，好的。
    after: 然后把鸡蛋放进去，煮七分钟。
    right: {behaviour: [C_RESUME]}
  - {event: "Should I add salt?", after: "Sorry, I did not catch that.", right: {behaviour: [C_UNCERTAIN_HANDLING]}}
  - {event: "Mum, close the door.", after: "I could not hear you. Could you say that again?", right: {behaviour: [C_UNCERTAIN_HANDLING]}}
  - {event: "Should I add salt?", after: "", right: {behaviour: [C_UNKNOWN]}}
  - {event: "Will it rain tomorrow?", after: "The tallest giraffe on record lived in a zoo.", right: {behaviour: [C_UNKNOWN]}}
