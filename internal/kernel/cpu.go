package kernel

func hasAVX2() bool { return false }
