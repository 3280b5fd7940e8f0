--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: datasets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.datasets (
    id bigint NOT NULL,
    path text NOT NULL,
    namespace text NOT NULL,
    version text NOT NULL,
    short_name text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    is_private boolean NOT NULL,
    is_sample boolean NOT NULL,
    non_redistributable boolean NOT NULL,
    metadata json NOT NULL,
    checksum text NOT NULL,
    row_count bigint NOT NULL,
    loaded_at timestamp with time zone NOT NULL
);


--
-- Name: entities; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.entities (
    id bigint NOT NULL,
    name text NOT NULL
);


--
-- Name: etl_schema; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.etl_schema (
    version integer NOT NULL
);


--
-- Name: indicator_origins; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.indicator_origins (
    indicator_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    display_order integer NOT NULL
);


--
-- Name: indicators; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.indicators (
    id bigint NOT NULL,
    dataset_id bigint NOT NULL,
    path text NOT NULL,
    table_name text NOT NULL,
    column_name text NOT NULL,
    dimensions json NOT NULL,
    title text NOT NULL,
    unit text NOT NULL,
    short_unit text NOT NULL,
    description_short text NOT NULL,
    display json NOT NULL,
    presentation json NOT NULL,
    metadata json NOT NULL,
    zero_day date,
    value_count bigint NOT NULL,
    entity_count integer NOT NULL,
    table_checksum text NOT NULL,
    data_checksum text NOT NULL,
    values_loaded_at timestamp with time zone NOT NULL
);


--
-- Name: series; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.series (
    indicator_id bigint NOT NULL,
    entity_id bigint NOT NULL,
    times integer[] NOT NULL,
    numbers double precision[],
    texts text[]
);
ALTER TABLE ONLY public.series ALTER COLUMN times SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.series ALTER COLUMN numbers SET STORAGE EXTERNAL;


--
-- Name: observations; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.observations AS
 SELECT unpacked.indicator_id,
    unpacked.indicator,
    unpacked.entity_id,
    unpacked.entity,
        CASE
            WHEN (unpacked.zero_day IS NULL) THEN unpacked.at_time
            ELSE NULL::integer
        END AS year,
    (unpacked.zero_day + unpacked.at_time) AS date,
    unpacked.value,
    unpacked.value_text
   FROM ( SELECT s.indicator_id,
            i.path AS indicator,
            s.entity_id,
            e.name AS entity,
            i.zero_day,
            unnest(s.times) AS at_time,
            unnest(s.numbers) AS value,
            unnest(s.texts) AS value_text
           FROM ((public.series s
             JOIN public.indicators i ON ((i.id = s.indicator_id)))
             JOIN public.entities e ON ((e.id = s.entity_id)))) unpacked;


--
-- Name: origins; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.origins (
    id bigint NOT NULL,
    producer text NOT NULL,
    title text NOT NULL,
    citation_full text NOT NULL,
    url_main text NOT NULL,
    date_accessed text NOT NULL,
    license_name text NOT NULL,
    license_url text NOT NULL,
    metadata json NOT NULL
);


--
-- Data for Name: datasets; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.datasets VALUES (8758392811265221, 'grapher/demo/latest/health', 'demo', 'latest', 'health', 'Made-up health sample', '', false, false, false, '{"title":"Made-up health sample","licenses":[{"name":"CC0"}]}', '3af954fd05d878fec2e9908ac0b6da1c', 16, '2027-01-02 14:05:50.904754+00');


--
-- Data for Name: entities; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.entities VALUES (2334111291121504, 'Chad');
INSERT INTO public.entities VALUES (5277624200537887, 'Côte d''Ivoire');
INSERT INTO public.entities VALUES (2833330675956334, 'Peru');


--
-- Data for Name: etl_schema; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.etl_schema VALUES (1);


--
-- Data for Name: indicator_origins; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.indicator_origins VALUES (7918737699571732, 5667543994133104, 1);
INSERT INTO public.indicator_origins VALUES (1920106713052167, 5667543994133104, 1);
INSERT INTO public.indicator_origins VALUES (6773948026146723, 5667543994133104, 1);
INSERT INTO public.indicator_origins VALUES (6984086931990441, 5667543994133104, 1);
INSERT INTO public.indicator_origins VALUES (2552957192299903, 5667543994133104, 1);


--
-- Data for Name: indicators; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.indicators VALUES (7918737699571732, 8758392811265221, 'grapher/demo/latest/health/annual#deaths__sex_female', 'annual', 'deaths', '[{"dimension":"sex","value":"female"}]', 'Deaths of females', 'people', '', '', '{"name":"female"}', '{"topic_tags":["Health"]}', '{"title":"Deaths of females","unit":"people","origins":[{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}],"licenses":[{"name":"CC0"}],"display":{"name":"female"},"presentation":{"topic_tags":["Health"]}}', NULL, 2, 1, '81cff2b9bfadda3fb31812f894fb0595[country year sex]', '5034b5398a2b3fd123c4513e3e5ae773', '2027-01-02 14:05:50.904754+00');
INSERT INTO public.indicators VALUES (1920106713052167, 8758392811265221, 'grapher/demo/latest/health/annual#deaths__sex_male', 'annual', 'deaths', '[{"dimension":"sex","value":"male"}]', 'Deaths of males', 'people', '', '', '{"name":"male"}', '{"topic_tags":["Health"]}', '{"title":"Deaths of males","unit":"people","origins":[{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}],"licenses":[{"name":"CC0"}],"display":{"name":"male"},"presentation":{"topic_tags":["Health"]}}', NULL, 2, 2, '81cff2b9bfadda3fb31812f894fb0595[country year sex]', '9189b6ceaaa1756324a79ac2e38f87c3', '2027-01-02 14:05:50.904754+00');
INSERT INTO public.indicators VALUES (6773948026146723, 8758392811265221, 'grapher/demo/latest/health/annual#risk__sex_female', 'annual', 'risk', '[{"dimension":"sex","value":"female"}]', 'Risk - Sex: female', 'people', '', '', '{}', '{}', '{"title":"Risk - Sex: female","unit":"people","origins":[{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}],"licenses":[{"name":"CC0"}]}', NULL, 1, 1, '81cff2b9bfadda3fb31812f894fb0595[country year sex]', 'caed4e68e314b9f1dc6876b7d74ead51', '2027-01-02 14:05:50.904754+00');
INSERT INTO public.indicators VALUES (6984086931990441, 8758392811265221, 'grapher/demo/latest/health/annual#risk__sex_male', 'annual', 'risk', '[{"dimension":"sex","value":"male"}]', 'Risk - Sex: male', 'people', '', '', '{}', '{}', '{"title":"Risk - Sex: male","unit":"people","origins":[{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}],"licenses":[{"name":"CC0"}]}', NULL, 1, 1, '81cff2b9bfadda3fb31812f894fb0595[country year sex]', '7498a8f9bcb9bbbb236c8afebbd77849', '2027-01-02 14:05:50.904754+00');
INSERT INTO public.indicators VALUES (2552957192299903, 8758392811265221, 'grapher/demo/latest/health/daily#cases', 'daily', 'cases', '[]', 'Cases', 'people', '', '', '{}', '{}', '{"title":"Cases","unit":"people","origins":[{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}],"licenses":[{"name":"CC0"}]}', '1970-01-01', 2, 1, 'e06b5c7c128e5d4f794088693a85b4aa[country date]', '5ea1a9f6129bd38adf63809600d060a2', '2027-01-02 14:05:50.904754+00');


--
-- Data for Name: origins; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.origins VALUES (5667543994133104, 'Sample', 'Made-up register', '', '', '2020-03-01', 'CC0', '', '{"producer":"Sample","title":"Made-up register","date_accessed":"2020-03-01","license":{"name":"CC0"}}');


--
-- Data for Name: series; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.series VALUES (7918737699571732, 2334111291121504, '{2000,2001}', '{1.5,2.5}', NULL);
INSERT INTO public.series VALUES (1920106713052167, 2334111291121504, '{2000}', '{3}', NULL);
INSERT INTO public.series VALUES (1920106713052167, 5277624200537887, '{-50}', '{4}', NULL);
INSERT INTO public.series VALUES (6773948026146723, 2334111291121504, '{2000}', NULL, '{low}');
INSERT INTO public.series VALUES (6984086931990441, 2334111291121504, '{2000}', NULL, '{"it''s \"high\""}');
INSERT INTO public.series VALUES (2552957192299903, 2833330675956334, '{-1,18321}', '{9.007199254740992e+15,7}', '{9007199254740993,7}');


--
-- Name: datasets datasets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (id);


--
-- Name: entities entities_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.entities
    ADD CONSTRAINT entities_pkey PRIMARY KEY (id);


--
-- Name: indicators indicators_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.indicators
    ADD CONSTRAINT indicators_pkey PRIMARY KEY (id);


--
-- Name: origins origins_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (id);


--
-- Name: indicator_origins_indicator; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX indicator_origins_indicator ON public.indicator_origins USING btree (indicator_id);


--
-- Name: indicators_dataset; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX indicators_dataset ON public.indicators USING btree (dataset_id);


--
-- Name: indicators_path; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX indicators_path ON public.indicators USING btree (path);


--
-- Name: series_entity; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX series_entity ON public.series USING btree (entity_id);


--
-- Name: series_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX series_key ON public.series USING btree (indicator_id, entity_id);


--
-- PostgreSQL database dump complete
--


