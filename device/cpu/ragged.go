package cpu

import "github.com/rnnshim/rnnshim/device"

func (b *backend) GatherRagged(rows device.Matrix, ragged device.Ragged) {
	for _, s := range ragged.Stretches {
		b.Copy(rows.RowRange(s.Row, s.Count), vectorsOf(&ragged, s, rows.Cols))
	}
}

func (b *backend) ScatterRagged(ragged device.Ragged, rows device.Matrix) {
	for _, s := range ragged.Stretches {
		if vectors := vectorsOf(&ragged, s, rows.Cols); s.Row == device.NoRow {
			b.Fill(vectors, ragged.Fill)
		} else {
			b.Copy(vectors, rows.RowRange(s.Row, s.Count))
		}
	}
}

func vectorsOf(ragged *device.Ragged, s device.Stretch, width int) device.Matrix {
	vectors := device.Dense(ragged.Addr, ragged.Type, 0, width).RowRange(s.Vector, s.Count)
	vectors.Stride *= s.Stride
	return vectors
}
