"""The generators, the bundled sets, and the download, against a server on the loopback address."""

import hashlib
import http.server
import socketserver
import threading

import numpy as np
import pytest

import datasets

SKIN = b"74\t85\t123\t1\r\n1\t2\t3\t2\r\n"


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_a_surface_of_each_type_splits_its_400_points(kind, seed):
    W, b, c = datasets.random_surface(kind, seed=seed)
    X, y = datasets.make_quadratic(kind, seed=seed)
    assert (np.linalg.eigvalsh(W) > 0).sum() == kind
    assert X.shape == (400, 3) and y.sum() == 0
    assert (np.sign((X @ W * X).sum(axis=1) / 2 + X @ b + c) == y).all()


def test_mislabelling_changes_its_share_of_a_copy():
    y = np.array(["yes", "no"] * 40)
    assert [(datasets.mislabel(y, p) != y).sum() for p in (0, 5, 15, 100)] == [0, 4, 12, 80]
    assert y.tolist() == ["yes", "no"] * 40


@pytest.mark.parametrize("make", [datasets.make_cross_planes, datasets.make_ndc])
def test_the_slides_generators_follow_their_seed(make):
    (X, y), same, other = make(seed=1), make(seed=1), make(seed=2)
    assert X.shape == (300, 7) and set(y) == {-1, 1}
    assert (same[0] == X).all() and (other[0] != X).any()


def test_cross_planes_are_orthogonal():
    X, y = datasets.make_cross_planes(noise=0)
    normals = [np.linalg.svd(X[y == side])[2][-1] for side in (1, -1)]
    assert abs(normals[0] @ normals[1]) < 1e-9 and abs(X[y > 0] @ normals[0]).max() < 1e-9


@pytest.mark.parametrize(
    ("name", "first", "second", "columns"),
    [
        ("iris", 50, 50, 4),
        ("car", 1210, 384, 6),
        ("wisconsin", 458, 241, 9),
        ("seeds", 70, 70, 7),
        ("cleveland", 137, 160, 13),
        ("wpbc", 41, 69, 32),
        ("bupa", 145, 200, 6),
        ("votes", 267, 168, 16),
        ("haberman", 225, 81, 3),
    ],
)
def test_the_bundled_sets_have_the_published_sizes(name, first, second, columns):
    X, y = datasets.load(name)
    assert X.shape == (first + second, columns) and np.isfinite(X).all()
    assert ((y == 1).sum(), (y == -1).sum()) == (first, second)


def test_codings():
    assert datasets.load("car")[0][1].tolist() == [4, 4, 2, 2, 1, 2]
    assert datasets.load("votes")[0][0, 8:12].tolist() == [-1, 1, 0, 1]
    assert len(datasets.load("wisconsin", drop_missing=True)[1]) == 683


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if self.server.answer == "silence":
            self.server.finished.wait(5)
        elif self.server.answer == "404":
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(SKIN)))
            self.end_headers()
            self.wfile.write(self.server.answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    # HTTPServer would look up its own name, which can take many seconds on macOS.
    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.paths, server.finished = SKIN, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(datasets, "_UCI", f"http://127.0.0.1:{server.server_address[1]}/")
        monkeypatch.setitem(datasets._SHA256, "skin", hashlib.sha256(SKIN).hexdigest())
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("SQSSVM_DATA", raising=False)
        yield server
        server.finished.set()
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(server, tmp_path):
    for _ in range(2):
        X, y = datasets.load("skin")
        assert (X.tolist(), y.tolist()) == ([[74, 85, 123], [1, 2, 3]], [1, -1])
    assert server.paths == ["/00229/Skin_NonSkin.txt"]
    (cached,) = (tmp_path / "sqssvm").iterdir()
    cached.write_bytes(SKIN[:9])
    datasets.load("skin")
    assert cached.read_bytes() == SKIN


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (SKIN[::-1], "SHA-256"),
        (SKIN[:5], "IncompleteRead"),
        ("404", "404"),
        ("silence", "timed out"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(
    server, tmp_path, monkeypatch, answer, cause
):
    server.answer = answer
    monkeypatch.setattr(datasets, "_TIMEOUT", 0.05 if answer == "silence" else 30)
    with pytest.raises(datasets.UnavailableError, match=f"{cause}.*SQSSVM_DATA"):
        datasets.load("skin")
    assert not list(tmp_path.iterdir())


def test_a_servers_error_page_is_closed(server):
    server.answer = "404"
    with pytest.raises(datasets.UnavailableError) as refusal:
        datasets.load("skin")
    assert refusal.value.__context__.fp.closed


def test_the_users_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SQSSVM_DATA", str(tmp_path))
    (tmp_path / "Skin_NonSkin.txt").write_bytes(SKIN)
    assert len(datasets.load("skin")[1]) == 2
    (tmp_path / "Skin_NonSkin.txt").write_bytes(b"other")
    with pytest.raises(datasets.UnavailableError, match="SHA-256"):
        datasets.load("skin")
    assert not server.paths


@pytest.mark.parametrize(("name", "cause"), [("pima", "withdrawn"), ("galaxy", "no public copy")])
def test_sets_that_are_never_downloaded(server, name, cause):
    with pytest.raises(datasets.UnavailableError, match=cause):
        datasets.load(name)
    assert not server.paths
