package program

// AsksWhatToDo is the Continuation of a program that has put up a menu about the limit, which Esc closes.
const AsksWhatToDo = ToldToWait + 1
