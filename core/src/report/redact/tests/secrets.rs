//! Secrets and servers as code, settings and logs spell them. All are made up, and are put
//! together here so that no scanner takes this file for a leak.

use super::{Identity, assert_keeps, assert_redacts, identity, redact_with};

/// Each line has `@@` where the private thing stands, and nothing else of it may change.
#[track_caller]
fn assert_hides(private: &str, stand_in: &str, lines: &str) {
    let filled: Vec<[String; 2]> = (lines.trim().lines())
        .map(|line| [private, stand_in].map(|word| line.trim().replace("@@", word)))
        .collect();
    let cases: Vec<(&str, &str)> = filled.iter().map(|[from, to]| (&**from, &**to)).collect();
    assert_redacts("qz", &cases);
}

#[track_caller]
fn assert_keeps_lines(lines: &str) {
    assert_keeps(
        "qz",
        &lines.trim().lines().map(str::trim).collect::<Vec<_>>(),
    );
}

fn hexadecimal() -> String {
    "0a1b2c3d".repeat(5)
}

#[test]
fn a_password_goes_in_every_form_of_assignment() {
    let lines = r#"
        os.environ["DB_PASSWORD"] = "@@"
        os.environ['SERVICE_KEY']='@@'
        os.environ.setdefault("OPENAI_API_KEY", "@@")
        token = os.getenv("NAME", "@@")
        api_key = os.environ.get("NAME") or "@@"
        password: Optional[str] = '@@'
        self.secret_key = b"@@"
        connect(user=name, passwd="@@", port=1)
        Chat(api_key=SecretStr("@@"))
        get(url, auth=(name, "@@"))
        get(url, auth=HTTPBasicAuth(name, "@@"))
        server.login(name, "@@")
        run(["tool", "--password", "@@"])
        add_argument("--api-key", default="@@")
        if password == "@@":
        {"clientSecret":"@@","id":1}
        {\"password\": \"@@\"}
        {"name": "DB_PASSWORD", "value": "@@"}
        secretAccessKey: @@
        password = @@
        <password>@@</password>
        'password' => '@@',
        const apiKey = `@@`;
        ENV HF_TOKEN @@
        set -gx MY_KEY @@
        PGPASSWORD=@@ psql
        az login -u name -p @@
        mysql -u root -p@@ db
        Uid=sa;Password=@@;Encrypt=true
        AccountName=a;AccountKey=@@;Version=1
        ALTER ROLE a WITH PASSWORD '@@';
        my password is @@
    "#;
    assert_hides(&["Winter", "24"].join("-"), "SECRET_1", lines);
}

#[test]
fn a_password_goes_whole_whatever_is_in_it() {
    for password in [
        "swordfish",
        "a&b;c,d",
        "/Rain",
        "$now9",
        "(x)y",
        &"a1".repeat(300),
    ] {
        assert_hides(password, "SECRET_1", "DB_PASSWORD=@@ run");
    }
    assert_hides(r#"a \" b"#, "SECRET_1", r#"password = "@@" # c"#);
    assert_hides("two words", "SECRET_1", "Uid=sa;Pwd=@@;Encrypt=no");
    assert_hides("{a;b=c}", "SECRET_1", "Uid=sa;Pwd=@@;Encrypt=no");
    assert_redacts(
        "qz",
        &[
            ("f'db://a:b@{host}'", "f'db://SECRET_1@{host}'"),
            (
                "auth=(\n  'a',\n  'b',\n)",
                "auth=(\n  'SECRET_1',\n  'SECRET_2',\n)",
            ),
            (
                "user, password = 'a', 'b'",
                "user, password = 'SECRET_1', 'SECRET_2'",
            ),
            (
                "- name: DB_PASS\r\n  value: abc\r\n",
                "- name: DB_PASS\r\n  value: SECRET_1\r\n",
            ),
        ],
    );
}

#[test]
fn a_secret_is_not_taken_for_a_path_or_a_word_of_a_sentence() {
    assert_redacts("qz", &[("api_key: swordfish \n", "api_key: SECRET_1 \n")]);
    let key = ["wXabcDEfgHIJK", "L7MNOPQ", "rStUvwXYzz10"].join("/");
    assert_hides(&key, "SECRET_1", "secretAccessKey: @@ was used\nkey = @@");
}

#[test]
fn a_weak_label_hides_a_random_value_and_no_name() {
    let lines = r#"
        wandb.login(key="@@")
        {"username":"a","key":"@@"}
        cohere.Client("@@")
        KEYS = ["@@"]
        API_KEY_2=@@
        Incorrect API key provided: @@.
        Using token @@ now
        text_key=@@
    "#;
    assert_hides(&hexadecimal(), "SECRET_1", lines);
    assert_keeps_lines(&lines.replace("@@", "layer1.0.conv1.weight"));
    assert_keeps_lines(
        &"commit @@\nmistral_revision='@@'\ncache_key=@@".replace("@@", &hexadecimal()),
    );
}

#[test]
fn a_key_with_a_known_prefix_needs_no_label_even_when_cut_short() {
    for key in [
        format!("gsk_{}", "aB3x".repeat(13)),
        format!("gsk_{}", "aB3x".repeat(5)),
        format!("dapi{}", hexadecimal()),
        format!("AKIA{}", "QZ".repeat(8)),
        format!("{}:AA{}", 123_456_789, "x_Y-z".repeat(7)),
    ] {
        assert_hides(&key, "SECRET_1", "Client('@@')\nsent @@, got 401");
    }
}

#[test]
fn code_and_errors_that_only_speak_of_secrets_stay() {
    assert_keeps_lines(
        r#"
        missing_key=conv1.weight unexpected_keys=['fc.bias'] KeyError: 'model.embed_tokens.weight'
        from_pretrained(name, token=token, api_key=args.api_key, use_auth_token=True)
        password = getpass.getpass("Password: ")
        api_key = os.environ["OPENAI_API_KEY"]
        token = kwargs.pop("token", None)
        def login(user: str, password: str, token: Optional[str] = None):
        next_token = logits.argmax(-1)
        key = jax.random.PRNGKey(0); sorted(rows, key=len)
        print("token:", token, "key=" + key)
        names = ["token", "revision", "HF_TOKEN", "HF_HOME"]
        export HF_TOKEN=$MY_TOKEN API_KEY="<your key>" TOKEN_FILE=/run/token
        Invalid token: expected a name. The password is incorrect.
        NO_PUBKEY A4B469963BF863CC, public key A4B469963BF863CC
        sk-learn hf_hub_download_with_progress_bar npm_config_cache
        "#,
    );
}

#[test]
fn a_host_goes_from_variables_options_and_connection_strings() {
    let lines = r#"
        OLLAMA_HOST=@@:11434
        MASTER_ADDR=@@
        NCCL_COMM_ID=@@:29500
        os.environ["MASTER_ADDR"] = "@@"
        env="map[NO_PROXY: HTTPS_PROXY:http://@@:3128]"
        JAX_COMPILATION_CACHE_DIR=gs://@@/cache
        PYTHONPATH=/usr/lib:/net/@@/lib
        Server=tcp:@@,1433;Database=a
        postgresql://@@/db
        HTTPConnectionPool(host='@@', port=8000)
        torchrun --master_addr @@ train.py
    "#;
    for host in ["box9", "box9.corp.example"] {
        assert_hides(host, "HOST_3", lines);
    }
    assert_keeps_lines(
        r#"
        OLLAMA_HOST=localhost:11434 NCCL_SOCKET_IFNAME=eth0 NCCL_IB_HCA=mlx5_0:1
        PYTORCH_CUDA_ALLOC_CONF=max_split_size_mb:1024 LD_PRELOAD=/usr/lib/libtcmalloc.so.4
        HOST=aarch64-conda-linux-gnu PATH=/opt/gcc@latest/bin:/opt/a/.local/bin
        PIP_INDEX_URL=https://download.pytorch.org/whl/cu128 see https://docs.example/page
        serve(host=args.host) PULSE_SERVER=unix:/mnt/wslg/PulseServer
        "#,
    );
}

#[test]
fn a_host_in_a_variable_that_is_not_recorded_goes_where_it_is_printed() {
    let variables = [
        ("https_proxy", "http://gate.corp.example:3128"),
        ("SLURM_NODELIST", "alpha[01-04],beta"),
        ("LICENCE", "27000@box9.lab.example"),
    ];
    let variables = variables.map(|(name, value)| (name.into(), value.into()));
    let identity = Identity {
        variables: variables.into(),
        ..identity("qz")
    };
    assert_eq!(
        redact_with(
            &identity,
            &[],
            "gate.corp.example, alpha[01-04], beta, box9: gate"
        ),
        "HOST_3, HOST_4, HOST_5, HOST_6: gate"
    );
}

#[test]
fn tokens_and_credentials_go() {
    let token = format!("hf_{}", "aB3".repeat(11));
    assert_redacts(
        "qz",
        &[
            (
                "https://bot:p@ss/w0rd@index.example/simple",
                "https://SECRET_1@SERVER_1/simple",
            ),
            (
                "https://bot:hunter22@index.example/simple",
                "https://SECRET_1@SERVER_1/simple",
            ),
            (
                "http://a:hunter22@10.0.0.8:3128 hunter22",
                "http://SECRET_1@ADDRESS_1:3128 SECRET_2",
            ),
            (
                "https://conda.example/t/ab-12345678/main",
                "https://conda.example/t/SECRET_1/main",
            ),
            ("/x?token=abc&page=2", "/x?token=SECRET_1&page=2"),
            (
                "/x?key=abc Uid=sa;Pwd=def",
                "/x?key=SECRET_1 Uid=sa;Pwd=SECRET_2",
            ),
            (
                "wandb login 0123456789abcdef01234567",
                "wandb login SECRET_1",
            ),
            (
                "hooks.slack.com/services/T000/B000/abcdefgh",
                "hooks.slack.com/services/SECRET_1",
            ),
            ("-H 'Cookie: a=b; c=d'", "-H 'Cookie: SECRET_1'"),
            (
                "docker login -u me -p abc nvcr.io",
                "docker login -u me -p SECRET_1 nvcr.io",
            ),
            (
                "machine a.example login me password abc",
                "machine a.example login me password SECRET_1",
            ),
            (
                "/x?X-Amz-Signature=abc&token=123456",
                "/x?X-Amz-Signature=SECRET_1&token=SECRET_2",
            ),
            (
                "run --api-key swordfish; swordfish",
                "run --api-key SECRET_1; SECRET_1",
            ),
            ("{'password': 'two words'}", "{'password': 'SECRET_1'}"),
            (
                "Authorization: Bearer abc.def-123",
                "Authorization: Bearer SECRET_1",
            ),
            (&format!("/data/{token}/x"), "/data/SECRET_1/x"),
            (
                "-----BEGIN PRIVATE KEY-----\nabc\n-----END",
                "-----BEGIN PRIVATE KEY-----SECRET_1-----END",
            ),
            (
                "Serial Number   : 1320000000001",
                "Serial Number   : SERIAL_1",
            ),
        ],
    );
    assert_keeps(
        "qz",
        &[
            "max_tokens=512 tokenizer: fast eos_token=</s> token=None PWD=/usr",
            "undefined symbol: _ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_ib",
            "/usr/lib/wsl/drivers/nvmdi.inf_amd64_0123456789abcdef/libcuda.so.1.1",
            "user@1000.service memcpy@GLIBC_2.14 GPU-accelerated hf_hub_download",
        ],
    );
}
