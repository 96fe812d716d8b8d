package plan

// Explain draws a plan as a tree. If note is not nil, what it returns is added to each operator's line.
func Explain(root Node, note func(Node) string) []string {
	var lines []string
	drawn := map[Node]bool{}
	var draw func(n Node, first, rest string)
	draw = func(n Node, first, rest string) {
		described, inputs := n.Describe(), n.Inputs()
		if drawn[n] {
			described, inputs = []string{described[0] + " (as above)"}, nil
		} else if note != nil {
			described[0] += note(n)
		}
		drawn[n] = true
		lines = append(lines, first+described[0])
		for _, detail := range described[1:] {
			if inputs == nil {
				lines = append(lines, rest+"   "+detail)
			} else {
				lines = append(lines, rest+"│  "+detail)
			}
		}
		for i, input := range inputs {
			if i == len(inputs)-1 {
				draw(*input, rest+"└─ ", rest+"   ")
			} else {
				draw(*input, rest+"├─ ", rest+"│  ")
			}
		}
	}
	draw(root, "", "")
	return lines
}
