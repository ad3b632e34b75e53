"""Threads, forks, ranks and exits."""

import ctypes
import os
import sys

import pytest
import rnnshim.torch
import torch
from kit import close, run_script
from rnnshim.library import library
from rnnshim.torch import _openmp
from rnnshim.torch._engine import engine


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_threads_follow_pytorch_s_and_change_no_bit(threads):
    module, x, results = rnnshim.torch.LSTM(64, 128), torch.randn(20, 16, 64), []
    for count in (1, 3, 2):
        threads(count)
        results.append(module(x)[0])
        library().GetThreads(engine()._handle.handle, used := ctypes.c_int())
        assert used.value == count
    close(results[1:], results[:-1], 0)


def test_a_parked_team_is_released_whatever_happens(threads, monkeypatch):
    monkeypatch.setattr(_openmp, "_SPINS", True)  # the other runtimes have GNU's functions too
    threads(3)
    runtime, sizes = _openmp._runtime, []

    def interrupted():
        sizes.append(runtime.omp_get_num_threads())
        raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            _openmp.run_alone(interrupted, 10**9, 3)
        assert runtime.omp_get_level() == 0
        assert torch.ones(10**6).sum() == 10**6
    assert sizes == [3, 3]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
def test_a_thread_that_openmp_has_pinned_still_gets_helpers(tmp_path):
    source = """
        import ctypes, os, torch, rnnshim.torch
        from rnnshim.library import library
        from rnnshim.torch._engine import engine

        torch.ones(10**6).sum()
        assert len(os.sched_getaffinity(0)) == 1
        library_s_own = ctypes.c_int()
        handle = engine()._handle.handle
        library().GetThreads(handle, library_s_own)
        assert library_s_own.value > 1
        assert len(os.sched_getaffinity(0)) == 1
    """
    run_script(tmp_path, source, OMP_PROC_BIND="true", OMP_PLACES="threads", RNNSHIM_THREADS="0")


def test_forked_workers(tmp_path):
    source = """
        import torch, rnnshim, rnnshim.torch
        from torch.utils.data import DataLoader

        module, x = rnnshim.torch.accelerate(torch.nn.GRU(3, 4)), torch.randn(5, 3)
        masked = rnnshim.torch.GRU(3, 4, recurrent_dropout=0.5)
        torch.save(module.state_dict(), "net.pt")

        def in_worker(function):
            options = {"num_workers": 1, "multiprocessing_context": "fork"}
            (result,) = DataLoader([0], collate_fn=lambda _: function(), **options)
            return result

        def run():
            y = module(x)[0]
            return y.detach(), "RNNShim" in y.grad_fn.next_functions[0][0].name()

        def refused(call):
            try:
                call()
            except rnnshim.NotSupportedError as error:
                return str(error)

        early, was_served = in_worker(run)
        assert was_served
        want, was_served = run()
        assert was_served
        model = rnnshim.load("net.pt")
        late, was_served = in_worker(run)
        assert not was_served
        torch.testing.assert_close([early, late], [want, want])
        assert "forked" in in_worker(lambda: refused(lambda: masked(x)))
        assert "fork" in in_worker(lambda: refused(lambda: model.run(x)))
        in_worker(model.close)
        torch.testing.assert_close(torch.from_numpy(model.run(x).y), want)
    """
    run_script(tmp_path, source)


def test_two_ranks_match_one_on_the_joint_batch(tmp_path):
    source = """
        import torch, rnnshim.torch
        from torch import distributed, nn
        from torch.nn.utils.rnn import pack_padded_sequence

        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.lstm, self.gru = nn.LSTM(5, 8, 2, bidirectional=True), nn.GRU(16, 6)

            def forward(self, x, lengths):
                packed = pack_padded_sequence(x, lengths, enforce_sorted=False)
                return self.gru(self.lstm(packed)[0])[1][0]

        def trained(wrap, share):
            torch.manual_seed(1)
            model = wrap(net := Net())
            optimiser = torch.optim.SGD(model.parameters(), 0.5, momentum=0.9)
            for _ in range(4):
                x, lengths, target = torch.randn(7, 6, 5), torch.randint(1, 8, (6,)), torch.randn(6, 6)
                optimiser.zero_grad()
                nn.functional.mse_loss(model(x[:, share], lengths[share]), target[share]).backward()
                optimiser.step()
            return net.state_dict()

        def rank_main(rank):
            distributed.init_process_group("gloo", "file://" + __file__ + ".store", rank=rank, world_size=2)
            parallel = lambda net: nn.parallel.DistributedDataParallel(rnnshim.torch.accelerate(net))
            torch.save(trained(parallel, slice(3 * rank, 3 * rank + 3)), f"rank{rank}.pt")
            assert hasattr(rnnshim.torch._engine._of_thread, "engine")
            distributed.destroy_process_group()

        if __name__ == "__main__":
            torch.multiprocessing.start_processes(rank_main, nprocs=2, start_method="fork")
            ranks = [torch.load(f"rank{rank}.pt") for rank in range(2)]
            torch.testing.assert_close(*ranks, atol=0, rtol=0)
            for wrap in (rnnshim.torch.accelerate, lambda net: net):
                torch.testing.assert_close(ranks[0], trained(wrap, slice(None)), atol=1e-5, rtol=0)
    """
    run_script(tmp_path, source, GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")


CHECK = (sys.executable, "-m", "rnnshim", "check", "--fail-on", "warning", "--")


def test_a_program_that_closes_nothing_is_clean(tmp_path):
    source = """
        import atexit, threading, torch, rnnshim, rnnshim.torch

        atexit.register(lambda: print("last", stream.step([1, 2, 3]).shape, module(x)[0].shape))
        module, x = rnnshim.torch.LSTM(3, 4, 2, dropout=0.5, recurrent_dropout=0.5), torch.randn(5, 3)
        unfinished = module(x)
        worker = threading.Thread(target=lambda: module(x)[0].sum().backward())
        worker.start()
        rnnshim.torch.GRU(3, 4, dropout=0.5)(x)
        torch.save(module.state_dict(), "net.pt")
        file = rnnshim.ModelFile("net.pt")
        stream = file.load().stream()
        cycle = rnnshim.load("net.pt")
        cycle.itself = cycle
    """
    done = run_script(tmp_path, source, under=CHECK)
    assert "clean: no findings" in done.stderr
    assert done.stdout == "last (4,) torch.Size([5, 4])\n"


def test_the_check_sees_a_python_program_s_leak(tmp_path):
    source = """
        import ctypes, rnnshim.library
        rnnshim.library.library().Create(ctypes.c_void_p())
    """
    assert "script.py:3" in run_script(tmp_path, source, under=CHECK, code=23).stderr
