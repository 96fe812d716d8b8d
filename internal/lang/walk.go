package lang

// Walk calls visit for n and every node under it: parents first, and children in the order they are written.
// When visit returns false, the children of that node are skipped.
func Walk(n Node, visit func(Node) bool) {
	if n != nil && visit(n) {
		eachChild(n, func(child Node) { Walk(child, visit) })
	}
}

// each passes over the parts that a node leaves out.
func each[N interface {
	Node
	comparable
}](f func(Node), nodes ...N) {
	var absent N
	for _, n := range nodes {
		if n != absent {
			f(n)
		}
	}
}

func eachChild(n Node, f func(Node)) {
	switch n := n.(type) {
	case *Explain:
		each(f, n.Query)
	case *Describe:
		each(f, n.Source)
	case *Query:
		each(f, n.With...)
		each(f, n.Body)
		each(f, n.OrderBy...)
		each(f, n.Effort)
		each(f, n.ArrangeBy...)
		each(f, n.Limit)
		each(f, n.Offset)
		each(f, n.Sample)
		each(f, n.Summarize)
	case *Binding:
		each(f, n.Query)
	case *Select:
		each(f, n.Items...)
		each(f, n.From)
		each(f, n.Where)
		each(f, n.Expand)
		each(f, n.GroupBy...)
		each(f, n.Having)
	case *SetOp:
		each(f, n.Left, n.Right)
	case *Item:
		each(f, n.Expr)
	case *Expand:
		each(f, n.Before, n.After)
	case *OrderKey:
		each(f, n.Expr)
	case *Limit:
		each(f, n.Count)
		each(f, n.Per...)
	case *Sample:
		each(f, n.Weight)
		each(f, n.Limit)
		each(f, n.Seed)
	case *Summarize:
		each(f, n.Embedding)
		each(f, n.Limit)
	case *Table:
		each(f, n.At)
	case *Derived:
		each(f, n.Query)
	case *Join:
		each(f, n.Left, n.Right)
		each(f, n.On)
		each(f, n.Using...)
	case *Unary:
		each(f, n.X)
	case *Binary:
		each(f, n.X, n.Y)
	case *Logical:
		each(f, n.Terms...)
	case *Is:
		each(f, n.X)
	case *Between:
		each(f, n.X, n.Low, n.High)
	case *In:
		each(f, n.X, n.Set)
	case *List:
		each(f, n.Items...)
	case *Like:
		each(f, n.X, n.Pattern, n.Escape)
	case *Case:
		each(f, n.Operand)
		each(f, n.Whens...)
		each(f, n.Else)
	case *When:
		each(f, n.If, n.Then)
	case *Cast:
		each(f, n.X)
	case *Call:
		each(f, n.Args...)
		each(f, n.Filter)
	case *Star:
		each(f, n.Exclude...)
	case *Arg:
		each(f, n.If, n.Value)
	case *Array:
		each(f, n.Items...)
	case *Subscript:
		each(f, n.X)
		each(f, n.Indexes...)
	case *Slice:
		each(f, n.From, n.To, n.Step)
	case *Subquery:
		each(f, n.Query)
	default:
		eachChildOfCommand(n, f)
	}
}

func eachChildOfCommand(n Node, f func(Node)) {
	if edit, ok := n.(Edit); ok {
		each(f, edit.Target())
	}
	switch n := n.(type) {
	case *Insert:
		each(f, n.Columns...)
		each(f, n.Query)
		each(f, n.Values...)
	case *Delete:
		each(f, n.Where)
	case *Update:
		each(f, n.Set...)
		each(f, n.Where)
	case *Assignment:
		each(f, n.Column)
		each(f, n.Value)
	case *AddColumn:
		each(f, n.Column)
		each(f, n.Type)
		each(f, n.Value)
	case *DropColumn:
		each(f, n.Column)
	case *RenameColumn:
		each(f, n.From, n.To)
	case *AddClasses:
		each(f, n.Names...)
		each(f, n.Column)
	case *CreateIndex:
		each(f, n.Column)
	case *DropIndex:
		each(f, n.Column)
	case *CreateView:
		each(f, n.Name)
		each(f, n.Query)
	case *DropView:
		each(f, n.Name)
	}
}
