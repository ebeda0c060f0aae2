import { person } from "./person.js";
import { outcomes } from "./outcomes.js";
import { scores } from "./scores.js";
import { screen } from "./screen.js";
import { survey } from "./survey.js";

export default {
  name: "PHQ-9",
  service: "phq9",
  scope: "phq9",
  icon: "M9 4H6a1 1 0 0 0-1 1v15a1 1 0 0 0 1 1h12a1 1 0 0 0 1-1V5a1 1 0 0 0-1-1h-3M9 3h6v3H9zM9 14l2 2 4-4",
  title: "PHQ-9",
  lead: "Score one person or a file of forms, follow patients over time, or analyse a survey.",
  views: {
    person: ["One person", person],
    screen: ["Short screen", screen],
    scores: ["Score files", scores],
    outcomes: ["Outcomes", outcomes],
    survey: ["Survey report", survey],
  },
};
