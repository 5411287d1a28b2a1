package focus

func ttyOf(int) string { return "" }

func processes() []int { return nil }
