package docker

import (
	"context"
	"encoding/json"

	"github.com/docker/docker/api/types/container"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
)

// Sample reports the engine's figures.
func (b *box) Sample(ctx context.Context, report func(runner.Usage)) {
	stream, err := b.engine.api.ContainerStats(ctx, b.name, true)
	if err != nil {
		return
	}
	defer stream.Body.Close()
	for decoder := json.NewDecoder(stream.Body); ; {
		var stats container.StatsResponse
		if decoder.Decode(&stats) != nil {
			return
		}
		report(usageOf(stats))
	}
}

func usageOf(stats container.StatsResponse) runner.Usage {
	memory := stats.MemoryStats
	// The kernel gives up idle page cache before it kills. The key is cgroup v1's, then v2's.
	idle := max(memory.Stats["total_inactive_file"], memory.Stats["inactive_file"])
	usage := runner.Usage{
		Memory:    int64(memory.Usage - min(idle, memory.Usage)),
		Processes: max(int64(stats.PidsStats.Current)-sandbox.GuestThreads, 1),
	}
	now, before := stats.CPUStats.CPUUsage.TotalUsage, stats.PreCPUStats.CPUUsage.TotalUsage
	if !stats.PreRead.IsZero() && stats.Read.After(stats.PreRead) && now > before {
		usage.CPUs = float64(now-before) / float64(stats.Read.Sub(stats.PreRead))
	}
	return usage
}
